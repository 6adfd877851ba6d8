from caprig.skills import at, find, push

push(find("package", COLOR), at((X, Y)))
