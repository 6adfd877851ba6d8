from caprig.skills import pick

pick("red cube")
