from caprig.skills import check, stack, stacked

tower = ["blue block", "green cylinder", "red block"]
stack(tower)
check(stacked(tower))
