"""Clusters and boosting, after Lee et al. (2008). Arrays in, values out."""
