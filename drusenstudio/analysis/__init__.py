"""Questions that span a study, such as how far two graders agree or how an eye has changed."""
