"""A coverage's stream, carried over as many attempts as it takes."""
