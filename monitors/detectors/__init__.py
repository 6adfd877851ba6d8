"""Finding an object by a free description, such as "the mustard bottle", with a pretrained detector."""
