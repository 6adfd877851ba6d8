from caprig.skills import check, holding, pick

pick("red block")  # This first clears away what lies on it.
check(holding("red block"))
