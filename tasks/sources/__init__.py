"""Any source in, typed columns out."""
