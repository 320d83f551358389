weft_layer(bench USES domains)
