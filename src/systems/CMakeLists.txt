weft_layer(systems USES input kernel)
