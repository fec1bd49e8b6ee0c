package library

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/library/mention"
)

const idDigits = 6

// ImportedID is a kebab-case name and a hash of where the card came from. It
// depends on no other file, so it holds as files come and go.
func ImportedID(name string, from Ref) string {
	const longestName = 48
	return strings.TrimRight(name[:min(len(name), longestName)], "-") + "-" + hashOf(from)[:idDigits]
}

func hashOf(ref Ref) string {
	sum := sha256.Sum256([]byte(ref.String()))
	return hex.EncodeToString(sum[:16])
}

// importedCard is a card as its file gave it, and the copies that were found of it.
type importedCard struct {
	*Card
	from     *imported
	key      copyKey
	original *importedCard // nil unless it is a copy
	same     []*Card       // as other files that import it, or are links to its file, gave it
}

// copyKey is equal for cards that can be one: they say the same, and no
// glob of one would take a path away from the other.
type copyKey struct {
	sum       [sha256.Size]byte
	described string // the front matter's own words, or anyWords
}

const anyWords = "\x00"

func copyKeyOf(card *Card, described string) copyKey {
	hash := sha256.New()
	var chunk [512]byte // of the body, with one space for each run of blanks
	n, previous := 0, 0
	for _, b := range []byte(card.Body) {
		visible := 0
		if b > ' ' {
			visible = 1
		}
		// A blank after a blank is overwritten, which spares a branch that cannot be predicted.
		chunk[n] = byte(max(int(b), ' '))
		if n, previous = n+(visible|previous), visible; n == len(chunk) {
			hash.Write(chunk[:])
			n = 0
		}
	}
	hash.Write(chunk[:n])
	if slices.ContainsFunc(card.AppliesTo, func(pattern string) bool { return strings.HasPrefix(pattern, "!") }) {
		fmt.Fprintf(hash, "\x00%q", card.AppliesTo)
	}
	if card.Skill != nil { // clients install it by its name
		fmt.Fprintf(hash, "\x00%s %t", card.Skill.Name, card.Unlisted)
	}
	key := copyKey{described: described}
	hash.Sum(key.sum[:0])
	return key
}

// findCopies marks each card that says the same as a better one. Tools differ
// in their front matter, so a description counts only where both copies have one.
func (l *loader) findCopies(cards []*importedCard) {
	alike := map[[sha256.Size]byte]int{}
	for _, card := range cards {
		alike[card.key.sum]++
	}
	cards = slices.DeleteFunc(slices.Clone(cards), func(card *importedCard) bool { return alike[card.key.sum] == 1 })
	slices.SortStableFunc(cards, func(a, b *importedCard) int { return a.rank() - b.rank() })

	originals := map[copyKey]*importedCard{}
	for _, card := range cards {
		sum := sha256.Sum256(l.appendLinks(card.key.sum[:], card))
		own, other := copyKey{sum, card.key.described}, copyKey{sum, ""}
		if own == other {
			other.described = anyWords
		}
		if card.original = cmp.Or(originals[own], originals[other]); card.original != nil {
			card.original.same = append(append(card.original.same, card.Card), card.same...)
			continue
		}
		originals[own] = card
		originals[copyKey{sum, anyWords}] = cmp.Or(originals[copyKey{sum, anyWords}], card)
	}
}

// rank is lower for the better original: anything but a template, and anything but a plain page.
func (c *importedCard) rank() (rank int) {
	if c.from.Template {
		rank += 2
	}
	if c.Category == CategoryDocs {
		rank++
	}
	return rank
}

// appendLinks appends what a card's links lead to. For a file that governs its
// folder that is their paths. Other files are copied along with what they link to, so for them it is the text.
func (l *loader) appendLinks(key []byte, card *importedCard) []byte {
	key = slices.Clone(key)
	for _, ref := range card.Refs() {
		switch {
		case ref.Path == card.Source:
		case card.from.Scoped:
			key = append(key, ref.Path...)
		default:
			key = append(key, l.tree.Sum(ref.Path)...)
		}
	}
	if scope := card.scope(); card.from.Scoped && scope != "." { // `schema.sql` is the one in its own folder
		doc := l.open(card.Source).load().Outline()
		for _, quote := range mention.Quotes(doc, doc.Within(card.BodyRange())) {
			if name := path.Join(scope, quote.Path()); name != scope {
				if _, kind, err := l.tree.Resolve(name); err == nil && !kind.IsDir() {
					key = append(key, name...)
				}
			}
		}
	}
	return key
}

// merged returns the card that applies wherever it or any of its copies does.
func (c *importedCard) merged() *Card {
	if len(c.same) == 0 {
		return c.Card
	}
	card := *c.Card
	card.AppliesTo, card.Origins = slices.Clone(card.AppliesTo), slices.Clone(card.Origins)
	for _, other := range c.same {
		card.AppliesTo, card.Origins = append(card.AppliesTo, other.AppliesTo...), append(card.Origins, other.Origins...)
		if other.ID != card.ID {
			card.Copies = append(card.Copies, Copy{other.ID, other.Source})
		}
	}
	card.AppliesTo, card.Origins, card.Copies = distinct(card.AppliesTo), distinct(card.Origins), distinct(card.Copies)
	return &card
}

// distinct drops repeats, and keeps the order.
func distinct[T comparable](list []T) []T {
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
