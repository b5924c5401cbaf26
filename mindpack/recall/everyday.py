"""Words that turn up in tasks of every sort.

A library of failures uses "year" as seldom as "Kafka", so rarity in the index can't tell which of them names a subject.
The list has the common words of coding instructions and the plain English of the library's titles, but none that
names an area of risk.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from mindpack.recall.index import any_term, either
from mindpack.text.words import content_words

if TYPE_CHECKING:
    from tantivy import Query

#: What an everyday word counts for, beside a telling word that is as rare.
EVERYDAY = 0.6

_WORDS = """
ability above absent absolute accept access account across act action active actor actual add addition address adjust
advanced agent aging alias align alive allow already alternative although always amount analysis android another answer
anyone anywhere api app appear append application apply approach approved arbitrary area arg argument around array
arrives aside ask assembled assertion asset assignment assume attempt attribute audience auto automatic automation
available avoid back backend background bad baked bar base basic batch becomes began begin behaves behavior behaviour
behind below best better between big binary bind bit black blind block blue body boolean boot boundary bounds box brain
branch break bring broad broken browser browsing budget bug build builder built bump bundle business button bytes
calculation call caller came cancel cannot capture card carries cascading case cast catch category cause cell chain
change channel character chart chat check child choice choose circular class classic clause clean cleanup clear cli
click client clone close code collapse collection color colour column combine come command comment commit common
communication compare comparison compile complete complex component compute condition config configuration confirm
conflict confusion connect consistency console constant contact contain content context continue contract control
conversion convert copy core correct cost count counter cover coverage create creation critical cross css current cursor
custom customer dangerous dash dashboard data date day dead debug decides decisions deep default define definition
delayed delete deprecate describe description design desktop destination detail detect determined dev development device
dictionary dies diff different dir direct directory dirty disable disagree discovery display distinction divide division
doc document documentation domain done dot double down draft drop dual due dump duplicate during dynamic each eager
early easy edge edit editor effect effort element else elsewhere embed emergency empty enable end engine enormous ensure
enterprise entity entry enum environment equality equivalence error evaluation event eventual ever every everyone
everything everywhere evolution exact example exception excessive exchange execute exist exit expand expansion expect
explain export expose expression extend extension external extract factor fail failure fallback false far fast fault
feature fetch field file fill filter final find finishes fire first five fix flag flight flow focus folder follow font
force forget forgotten fork form format forwards frame framework free frontend full function gap gather gen general
generate generic get give glass global goes gone good google graph green grid group grows growth guard guide half
halfway hand handle handler hard hardware header heap held help helper hex hidden hide high history holder holds home
hook horizontal host hot hour html huge icon id identifiers idle ignore image implement implicit import improve include
inclusion incomplete inconsistency incorrect increase incremental influence info information inherited init initial
inline input insert inside install instance instant instead integer integration intended intent interface intermediate
internal international interpretation invalid isolation issue item job join json keep key killed kind known label
language large last late later latest launch layer layout leaders learning least leave left leftover legacy length less
let letter level library light like limit line link list live load loader local location logic long look lookup loop
loosely loses loss lost low lowering machine made magic main maintainer major make man manage manipulation manual many
map mark match matcher max means meant measurement mechanism meets member memory menu merge message meta method middle
midway minor minute mismatch missing mistyped mobile mode model modification modify module moment month mount move much
multi multiple must naive name native navigation need negative neighbours nested net never new newer next nobody node
noisy non none note nothing notices notification now number numeric object observable off old omits one online open
operation opt optimize option optional order ordinary organization others outcome outdated output outside over overflow
override package page pair panel parameter parent parse parser part partial party pass past paste patch path pattern
pending people per period permanent persistent person pick pinning place placeholder placement plain plan plane platform
plausible play plugin point poorly popular populate popup port portal position possible post potentially power
predictable prefix prepared preserved prevent preview previous primary primitive principles print priority private
problem process product production profile program progress project promise prompt proof properly property protect
provide public publish pull purpose push put python query question quick radius random range rate raw reach read
readable ready real record reduce reference refresh register relative release relevant relied reload remember reminders
remove rename render repeat replace reply repo report repository request require research reset resize resolution
resolve resource response rest restart restriction result return reusable reuse reveals reverse revert review rewrites
rich right risky role root rotate route row rule run runtime safe safety sample sanity save saw scale scan scope screen
script search second section see select self send sent separate sequence server service set setting setup shape share
shipped short shortcut show side sign silence silently simple simplify single site size skip slow small social software
somewhere sort source space spec special specific specified speed spelling spend spent sphere split stack stage stand
standard start startup state statement static status stays step still stop store straight stream strength string
structure stuck style subject submit substitution succeeds success summary supply support surface survive switch symbols
sync syntax system tab table tag take taken target task team tell template temporary term terminal test text thing third
three thrown tied time timer title today toggle told tool top total trace track trailing treated tree trigger true
truncation try turn twice two type ui under understands undo unexpected unfamiliar unintended unit unknown unlike
unnecessary unnoticed unsupported until unused unusual update url usage use user valid validate value variable vary
version versus via view visible wait wakes want warm warning watching way weak web week weights wheel white whole whose
wide widget window within without word work workflow workspace world wrap wrapper write written wrong wrote year yet
zero
angular django express flask go java javascript js laravel php rails react ruby rust spring typescript vue
"""


@cache
def everyday_terms() -> frozenset[str]:
    return content_words(_WORDS)


def emphasis(term: str) -> float:
    return EVERYDAY if term in everyday_terms() else 1.0


def emphasised(terms: Sequence[str], weights: Mapping[str, float]) -> "Query":
    """As `any_term`, with everyday words counting for less."""
    everyday = everyday_terms()
    lesser = {field: weight * EVERYDAY for field, weight in weights.items()}
    return either(
        any_term((term for term in terms if term not in everyday), weights),
        any_term((term for term in terms if term in everyday), lesser),
    )
