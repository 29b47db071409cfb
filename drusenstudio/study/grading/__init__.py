"""What graders have done in a study: strokes, approvals, details and observations."""
