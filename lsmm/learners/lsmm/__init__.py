"""LSMM (Mao, Hang and Zhang, IJCAI 2024)."""
