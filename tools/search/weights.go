package search

// One setting serves every library. docs/search.md says how it was chosen.

// BM25's k1 (how soon repeats stop counting) and b (how much length dilutes a word), and the weight of each score
// against 1 for the best passage.
const (
	passageK1         = 0.9
	passageB          = 0.75
	usualPassageTerms = 60
	trailWeight       = 0.5 // of a word in the headings above a passage. Its own heading is part of its text too

	bodyK1        = 5
	bodyB         = 0.5
	bodyWeight    = 0.28
	openingWeight = 3 // of a word in the first passage, within the body

	cardK1     = 2.5
	cardB      = 0.75
	cardWeight = 0.7

	// A curated card is on one subject, which its own fields state, so it is judged more by them than by a passage.
	curatedCardWeight    = 1
	curatedPassageWeight = 0.7

	aboutShare = 0.4 // of a word's IDF that comes from the documents which are about it, and not from passages
)

// What a query word counts for, against 1.
const (
	fillerWeight    = 0.45
	commonWeight    = 0.65
	ordinaryWeight  = 0.8
	characterWeight = 0.55 // in a script without spaces, where a word is about two
	rewordingWeight = 0.7
	wholeWeight     = 0.7 // an identifier that the library has
	partWeight      = 0.5 // and each of its parts
	pairWeight      = 0.7 // two neighbours that a passage has within pairWindow terms of each other
	pairWindow      = 3
	nameWeight      = 2 // as evidence, when the library lacks a name
)

// What a match counts for, against 1 for a word with the same stem.
const (
	synonymFactor  = 0.63
	standInFactor  = 0.8 // a synonym, when the library lacks the word itself
	rootFactor     = 0.8 // config, configuration; scaled by the share of letters in common
	typoFactor     = 0.75
	weakestVariant = 0.35
)

// The estimate that picks the shortlist.
const (
	bestShare       = 0.75 // of a word's best passage, which may not be that of the other words
	leastScored     = 5    // so that a lower limit changes neither the order nor the verdict
	spareCandidates = 10
)

// Limits.
const (
	maxQueryBytes = 4096
	maxQueryTerms = 96     // distinct, with those of the rewordings
	maxGuesses    = 6      // unknown words of a query that are tried as typos and compounds
	maxWordBytes  = 64     // anything longer is data, and matches only as a whole id or title
	maxPostings   = 60_000 // read by one estimate; commoner words then only reorder the shortlist
	maxPassages   = 6      // of one hit
	maxVariants   = 4
	maxWorkers    = 4

	shortestRoot = 4
	longRoot     = 7 // letters that two words seldom share by chance
	shortestTypo = 5

	copyLikeness         = 0.7
	retitledCopyLikeness = 0.95
)
