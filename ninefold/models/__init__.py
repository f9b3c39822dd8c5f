"""Has a model rewrite a draft's prose. Nothing else in the engine sends anything anywhere."""
