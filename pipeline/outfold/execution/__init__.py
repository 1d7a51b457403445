"""One unit of work, fitting a configuration on a fold: how it is done, stored and shared out."""
