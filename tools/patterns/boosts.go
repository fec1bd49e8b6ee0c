package patterns

import (
	"math"
	"slices"

	"github.com/patternd/patternd/tools/library"
)

// What a kind of card's score is multiplied by.
const (
	ruleBoost       = 1.15 // it was written for agents
	historyBoost    = 0.8  // it mentions everything and explains little
	planBoost       = 0.65 // it may never have come true
	supersededBoost = 0.3

	linkExponent = 0.05 // of the pages that link to a page, whose authors took it for the one to read
)

// boosts returns each card's standing, whatever the query.
func boosts(cards []*library.Card) []float32 {
	linksTo := make(map[string]int, len(cards))
	for _, card := range cards {
		for i, ref := range card.Docs {
			if ref.Path != card.Source && !ref.Included && !slices.ContainsFunc(card.Docs[:i], func(earlier library.Ref) bool { return earlier.Path == ref.Path }) {
				linksTo[ref.Path]++
			}
		}
	}
	all := make([]float32, len(cards))
	for i, card := range cards {
		if all[i] = boostOfKind(card); card.Imported {
			all[i] *= float32(math.Pow(float64(1+linksTo[card.Source]), linkExponent))
		}
	}
	return all
}

func boostOfKind(card *library.Card) float32 {
	switch {
	case card.Superseded:
		return supersededBoost
	case !card.Imported:
		return 1
	case len(card.Origins) > 0:
		return ruleBoost
	case card.IsHistory():
		return historyBoost
	case card.IsPlan():
		return planBoost
	}
	return 1
}
