"""The tabs that look across photographs: visits and agreement."""
