"""Object models, their posed solids, and the state that conditions are judged on."""
