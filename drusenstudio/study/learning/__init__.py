"""What a study has learnt: its clusters, samples, ensembles and packs."""
