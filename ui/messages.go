package ui

import (
	"fmt"
	"io/fs"
	"maps"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A locale is one language of the pages.
type locale struct {
	Code   string
	Name   string // in its own language
	prefix string // before every page's path

	printer  *message.Printer
	messages func() (map[string]string, error)
}

func newLocales() []*locale {
	return []*locale{
		newLocale(language.English, "English", ""),
		newLocale(language.German, "Deutsch", "/de"),
	}
}

func newLocale(tag language.Tag, name, prefix string) *locale {
	return &locale{
		Code: tag.String(), Name: name, prefix: prefix,
		printer:  message.NewPrinter(tag),
		messages: sync.OnceValues(func() (map[string]string, error) { return loadMessages(tag.String()) }),
	}
}

// loadMessages merges every messages/PAGE.CODE.json. Each is a flat object of
// keys and fmt formats.
func loadMessages(code string) (map[string]string, error) {
	all := map[string]string{}
	names, _ := fs.Glob(files, "messages/*."+code+".json") // embedded files cannot fail to read
	for _, name := range names {
		data, _ := files.ReadFile(name)
		var part map[string]string
		if err := json.Unmarshal(data, &part); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		want := len(all) + len(part)
		if maps.Copy(all, part); len(all) != want {
			return nil, fmt.Errorf("%s repeats a key of another file", name)
		}
	}
	return all, nil
}

// text formats the message for key, with numbers in the locale's style. An
// unknown key is an error, so that it fails the page's test.
func (l *locale) text(key string, args ...any) (string, error) {
	messages, err := l.messages()
	if err != nil {
		return "", err
	}
	format, ok := messages[key]
	if !ok {
		return "", fmt.Errorf("no %s message for %q", l.Code, key)
	}
	return l.printer.Sprintf(format, args...), nil
}

// plural formats KEY.one or KEY.other, whose first argument is count, an
// integer of any type.
func (l *locale) plural(key string, count any, args ...any) (string, error) {
	form := ".other"
	if fmt.Sprint(count) == "1" {
		form = ".one"
	}
	return l.text(key+form, append([]any{count}, args...)...)
}

// label translates a value from an open set, such as a status. One that has no
// message under the prefix stands for itself.
func (l *locale) label(prefix string, value any) string {
	if text, err := l.text(fmt.Sprint(prefix, ".", value)); err == nil {
		return text
	}
	return fmt.Sprint(value)
}

// moment writes t in UTC. The page's script moves it to the reader's zone.
func (l *locale) moment(t time.Time) (string, error) {
	layout, err := l.text("format.time")
	return t.UTC().Format(layout), err
}

// duration writes d to at least two digits.
func (l *locale) duration(d time.Duration) (string, error) {
	switch {
	case d < time.Millisecond:
		return l.text("usage.microseconds", d.Microseconds())
	case d < time.Second:
		return l.text("usage.milliseconds", d.Seconds()*1000)
	}
	return l.text("usage.seconds", d.Seconds())
}
