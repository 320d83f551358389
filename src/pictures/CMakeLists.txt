weft_layer(pictures USES formats LIBRARIES PNG::PNG)
