# The English that each part of a step may be said in. A word that is not here is not understood.
# (a|b) is a choice, [a] is optional, (a)* repeats, {name} is another entry, and {NAME} is filled in.

# Verbs
move: put|place|move|set|drop|bring|take|carry|transfer|shift|load|gather|collect|sort|position
lift: pick up|pick|take|grab|grasp|lift|raise|get|fetch
belongs: goes|go|belongs|belong|(should|must) (go|be|end up)
wanted: make sure [that]|make it so that
and: ", and|and|,"
then: "[,] [and] (then|after that|next|finally|lastly) [,]"
first: "first [,]"
others: other|remaining|rest of
you: "[you]"

# One object
# "Off" is known only where it says what the object truly rests on.
source: from|off|off of|out of
named: "[a|my|that|this] {X}"
which: "{NOUN} [(that|which) is]|whichever {NOUN} is"
smallest: smallest|tiniest|small|little
largest: largest|biggest|large|big
smallest_of_two: "{smallest}|smaller"
largest_of_two: "{largest}|larger|bigger"
by_size: "{SIZE} ({NOUN}|of {GROUP})"
nearest: closest|nearest
farthest: farthest|furthest
nearest_to: "{nearest} [to]"
farthest_to: "{farthest} [away] from"
by_distance: "{which} {RELATION} {X}|{DISTANCE} {NOUN} (to|from) {X}"
by_own_distance: "{DISTANCE} {NOUN}"
by_neighbour: "{which} {PLACE}"
by_rank: "{RANK} {NOUN} from {END}"
outermost: "{MOST} {NOUN}|{which} (on|at) {END}"
left_most: leftmost|left most
right_most: rightmost|right most
top_most: topmost|backmost|uppermost
bottom_most: bottommost|frontmost
any_one: "(a|any|one) {NOUN}|[any] one of {GROUP}"

# Several
whole_group: "[all|all of|every|each|each of|every one of] [{COUNT}] {GROUP}"
both: "both [of]"
some: "[any] {COUNT} [of] {GROUP}"
except: "[,] (except|except for|but|but not|other than|apart from|aside from|excluding) {X} [,]"

# Places
in: in|into|inside|inside of
onto: on|onto|atop|upon|(on|onto) top of
to: "[over] to|in|into|on|onto|at"
under: under|underneath|beneath
left: left [hand]
right: right [hand]
top: top|far|back|upper|rear
bottom: bottom|near|front|lower
left_end: "{left} [side]"
right_end: "{right} [side]"
top_end: top|back|rear
bottom_end: bottom|front
of_the_table: "[of table]"
inside: "({in}|{onto}|[over] to) {X}"
on_top: "{onto} {X}"
corner: "{to} ({ROW} {COLUMN} corner|{COLUMN} {ROW} corner|{PLAIN_ROW} {COLUMN}) {of_the_table}"
any_corner: "{to} (a|any) corner"
left_side: "{to} {left} [side|edge] {of_the_table}"
right_side: "{to} {right} [side|edge] {of_the_table}"
top_side: "({to} {top} (side|edge)|([over] to|at) {top_end}) {of_the_table}"
bottom_side: "({to} {bottom} (side|edge)|([over] to|at) {bottom_end}) {of_the_table}"
center: "{to} (middle|center) {of_the_table}"
point: "{to} [position|point] {X}"
free_spot: "[down] (on|onto) table|down|aside|{to} a (free|empty) spot"
left_of: "[to|on|at] {left} [side] of {X}"
right_of: "[to|on|at] {right} [side] of {X}"
top_of: "(behind|beyond|above|to {top_end} of) {X}"
bottom_of: "(in front of|below|to {bottom_end} of) {X}"
next_to: "(next to|beside|near|close to|alongside|adjacent to) {X}"
a_little: a little [bit]|a bit|slightly
a_lot: a lot|a long way
between: "[in] between {X} and {Y}|[in] between {Y} and {X}"
slot: "{to} {SLOT} [(of|in) {X}]"
a_slot_each: "{in} slots [(of|in) {X}]"
same_color: >
  ({in}|to) [a|its|their] [own] (matching|corresponding) [color] {GROUP}|({in}|to) (its|their) own {GROUP}
  |({in}|to) [a] {GROUP} (by color|(of|with) [a] (same|matching|its|their|its own|their own) color
  |that (matches|match) (its|their) color)
other_color: >
  ({in}|to) [a] mismatched {GROUP}
  |({in}|to) [a] {GROUP} (of|with) [a] (different|another|mismatched|non matching) color
corner_by_distance: "{to} corner [that is] {RELATION} {X}"
corner_by_own_distance: "{to} {DISTANCE} corner"
left_way: "[to] left"
right_way: "[to] right"
top_way: forward|forwards|to top
bottom_way: backward|backwards|to bottom
shifted: "{GAP} {WAY}|{WAY} by {GAP}"
a_corner_each: "{to} ((different|separate) corners|a (different|separate) corner|its own corner|a corner of its own)"
a_container_each: "{in} [a] (different|separate) {GROUP}"

# Steps
put: >
  {VERB} [down] {X} [down] {PLACE}|{X} {belongs} {PLACE}|{wanted} {X} (is|are) {PLACE}
  |{PLACE} [,] ({VERB} [down]|goes|go) {X}|{lift} {X} [up] ({and}|{then}) {VERB} (it|them) [down] {PLACE}
put_verb: "{move}"
put_or_stack: "{move}|stack"
fill: "fill {Y} with {X}|{Y} should contain {X}"
cover: "(cover|top) {Y} with {X}|{move} {Y} {under} {X}|{Y} {belongs} {under} {X}|{wanted} {Y} is {under} {X}"
take_off: "(take|remove) {X} @lifted|unstack {X} [@lifted]"
pick: "{lift} {X} [up] [and hold it]|hold {X}"
a_tower: (a|one) [single] (tower|stack|pile)
any_tower: "(build|make|form) {a_tower}"
tower: >
  (stack|pile) [up] {X} [up]|{any_tower} (of|out of|from|with|using) {X}
  |({move}|stack|arrange) {X} ({in} {a_tower}|{onto} (each other|one another))
at_the_bottom: "{X} (at|on) (bottom|base)"
in_the_middle: "{X} in middle"
on_the_top: "{X} (at|on) top"
with: "[,] with {X} ({and} {X})*"
all_onto: "({move}|stack|pile) {X} {onto} {Y}"
upwards: "[,] [in (that|this) order|from bottom to top]"
downwards: "[,] from top to bottom"
in_size_order: "[by size] [,] [from] {X} to {Y}"
of_size: "[by size] {with}"
horizontal: horizontal|horizontally
vertical: vertical|vertically
diagonal: diagonal|diagonally
a_line: "(a|one) [straight] {WAY} (line|row)"
line: >
  (line up {X}|line {X} up|align {X}) {WAY}|(line up {X}|line {X} up|({move}|arrange) {X}) {in} {a_line}
  |(make|form) {a_line} (of|out of|from|with) {X}
