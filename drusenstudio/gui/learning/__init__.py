"""The tab that shows what the study has learnt."""
