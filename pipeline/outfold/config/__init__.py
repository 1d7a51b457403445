"""`params.yaml`, a module for each section. `outfold.config.params` reads the file as one value."""
