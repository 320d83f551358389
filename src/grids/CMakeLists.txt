weft_layer(grids USES exchange expression)
