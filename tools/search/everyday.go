package search

// Everyday reports whether a stem, as Normalize gives it, is of a word that turns up in writing on any subject.
func Everyday(stem string) bool {
	lexicon := loadLexicon()
	term, listed := lexicon.byStem.get(stem)
	return listed && lexicon.listed[term].everyday
}

// Unspaced reports whether r is a letter of a script that puts no spaces between words.
func Unspaced(r rune) bool { return classOf(r) == unspaced }
