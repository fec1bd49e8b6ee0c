package library

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/secrets"
	"github.com/patternd/patternd/tools/text"
)

// Both YAML and JSON are read into yaml.Node, which keeps lines, so that one
// set of field readers serves both and reports alike.

// A yamlDocument is parsed text, or what is wrong with it.
type yamlDocument struct {
	yaml.Node
	line    int // where it starts, or where the problem is
	problem string
}

// decodeYAML parses text that starts at a line of its file.
func decodeYAML(text string, line int) yamlDocument {
	if len(text) > outline.MaxFrontMatterBytes {
		return yamlDocument{line: line, problem: fmt.Sprintf("the YAML is larger than %d KiB", outline.MaxFrontMatterBytes>>10)}
	}
	// Text pasted from a web page has no-break spaces, which YAML takes for letters.
	text = strings.ReplaceAll(text, "\u00a0", " ")
	document := yamlDocument{line: line}
	// Blank lines in front make the parser's line numbers the file's.
	if err := yaml.Unmarshal([]byte(strings.Repeat("\n", max(line-1, 0))+text), &document.Node); err != nil {
		within, cause := explainYAML(text)
		return yamlDocument{line: line + within - 1, problem: "not valid YAML: " + cause}
	}
	return document
}

// checkYAML returns a file's document, and reports what is wrong with it.
func (l *loader) checkYAML(document yamlDocument, file string) (*yaml.Node, bool) {
	switch {
	case document.problem != "":
		l.problems.add(place{file, document.line}, "%s", document.problem)
		return nil, false
	case len(document.Content) == 0:
		return &yaml.Node{Kind: yaml.MappingNode, Line: document.line}, true
	}
	return document.Content[0], l.checkNode(&document.Node, file)
}

// checkNode refuses aliases, by which small YAML becomes huge, and tells of text that YAML drops.
func (l *loader) checkNode(node *yaml.Node, file string) (sound bool) {
	switch at := (place{file, node.Line}); {
	case node.Kind == yaml.AliasNode:
		l.problems.add(at, "YAML aliases are not supported; write the value out")
		return false
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		l.flaw(at, "YAML takes %q for a tag and drops it; put the value in quotes", text.Clip(node.Tag, 80))
	case node.Kind == yaml.ScalarNode && node.Style == 0 && len(node.LineComment) > 1 && node.LineComment[1] != ' ':
		l.notices.add(at, "YAML takes %q for a comment; if it is none, put the value in quotes", text.Clip(secrets.Mask(node.LineComment), 80))
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !l.checkNode(child, file) })
}

var errTooManyValues = fmt.Errorf("one record holds more than %d values", maxValues)

// jsonReader reads a JSON file a value at a time, so that a large registry is
// never in memory as nodes all at once.
type jsonReader struct {
	*jsontext.Decoder
	lines  text.LineCounter
	budget int
}

func newJSONReader(content string) *jsonReader {
	return &jsonReader{Decoder: jsontext.NewDecoder(strings.NewReader(content)), lines: text.LineCounter{Text: content, Line: 1}}
}

func (r *jsonReader) line() int { return r.lines.At(int(r.InputOffset())) }

// value reads the next whole value.
func (r *jsonReader) value() (*yaml.Node, error) {
	r.budget = maxValues
	return r.node()
}

func (r *jsonReader) node() (*yaml.Node, error) {
	if r.budget--; r.budget < 0 {
		return nil, errTooManyValues
	}
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line()}
	switch token.Kind() {
	case 'n':
		node.Tag = nullTag
		return node, nil
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
		node.Kind = yaml.SequenceNode
	default:
		node.Value = token.String()
		return node, nil
	}
	return node, r.each(func() error {
		child, err := r.node()
		node.Content = append(node.Content, child)
		return err
	})
}

// each calls read until the open object or array ends, and reads its end.
func (r *jsonReader) each(read func() error) error {
	for kind := r.PeekKind(); kind != '}' && kind != ']'; kind = r.PeekKind() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}

// open reads the start of an object or array.
func (r *jsonReader) open(kind jsontext.Kind, expected string) error {
	token, err := r.ReadToken()
	if err == nil && token.Kind() != kind {
		return errors.New(expected)
	}
	return err
}

// finish reports err, or anything that follows the file's one value.
func (r *jsonReader) finish(err error, file string, problems *Problems) bool {
	if err == nil {
		if _, err = r.ReadToken(); errors.Is(err, io.EOF) {
			return true
		} else if err == nil {
			err = errors.New("not valid JSON: more follows the closing bracket")
		}
	}
	at := place{file, r.line()}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at.line, err = r.lines.At(int(syntax.ByteOffset)), fmt.Errorf("not valid JSON: %w", syntax.Err)
	} else if errors.Is(err, io.EOF) {
		err = errors.New("not valid JSON: the file is empty")
	}
	problems.add(at, "%v", err)
	return false
}
