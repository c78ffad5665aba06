"""`risklist init`: writes a first study."""
