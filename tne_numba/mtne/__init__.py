"""MTNE: a Hawkes process over triads (Huang, Fang, Wang, Miao and Jin, IJCAI 2020)."""
