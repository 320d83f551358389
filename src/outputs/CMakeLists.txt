weft_layer(outputs USES domains)
