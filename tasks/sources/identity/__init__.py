"""Who a row is: ids, their spellings, and repeats."""
