"""Why a person's risk is high: each feature's Shapley value, and the largest in words."""
