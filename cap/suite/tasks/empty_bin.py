from caprig.skills import find_all, inside, is_at, put

parts = find_all("nut") + find_all("spacer")
for part in sorted(parts, key=lambda part: -part.position[2]):
    if not is_at(part, inside("tray")):
        put(part, inside("tray"))
