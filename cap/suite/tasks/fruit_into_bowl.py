from caprig.skills import find, inside, put

# The longest goes in first, while it can still reach the floor.
for fruit in sorted([find(FIRST), find(SECOND)], key=lambda fruit: -max(fruit.size)):
    put(fruit, inside("bowl"))
