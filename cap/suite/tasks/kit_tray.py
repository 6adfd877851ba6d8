from caprig.skills import find, put

for part, slot in find("tray").slots.items():
    put(part, slot)
