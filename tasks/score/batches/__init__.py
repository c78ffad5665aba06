"""The population in batches, scored in threads or on a cluster."""
