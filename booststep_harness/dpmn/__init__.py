"""DPMN: pools of examples, the encoder, support sets, routers and the kit that holds them."""
