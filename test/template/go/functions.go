package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"
)

func wrapStringFunc(change func(string) string) func(any) string {
	return func(value any) string {
		if text, isString := value.(string); isString {
			return change(text)
		}
		return change(fmt.Sprint(value))
	}
}

var patterns = map[string]*regexp.Regexp{}

// Patterns are cached, as in alertyG, so that the benchmark compares only rendering.
func compileCached(pattern string) *regexp.Regexp {
	if patterns[pattern] == nil {
		patterns[pattern] = regexp.MustCompile(pattern)
	}
	return patterns[pattern]
}

// The functions whose behaviour comes from Go's standard library.
var functions = template.FuncMap{
	"toUpper":     wrapStringFunc(strings.ToUpper),
	"toLower":     wrapStringFunc(strings.ToLower),
	"trimSpace":   wrapStringFunc(strings.TrimSpace),
	"urlUnescape": url.QueryUnescape,
	"mustToDate":  time.Parse,
	"join":        func(separator string, items []string) string { return strings.Join(items, separator) },
	"splitList":   func(separator, text string) []string { return strings.Split(text, separator) },
	"replace":     func(old, with, text string) string { return strings.ReplaceAll(text, old, with) },
	"contains":    func(part, text string) bool { return strings.Contains(text, part) },
	"match":       func(pattern, text string) bool { return compileCached(pattern).MatchString(text) },
	"reReplaceAll": func(pattern, with, text string) string {
		return compileCached(pattern).ReplaceAllString(text, with)
	},
	"stringSlice": func(items ...string) []string { return items },
	"list":        func(items ...any) []any { return items },
	"append":      func(list []any, items ...any) []any { return slices.Clip(append(slices.Clip(list), items...)) },
	"dict": func(items ...any) (map[string]any, error) {
		if len(items)%2 != 0 {
			return nil, errors.New("odd")
		}
		entries := map[string]any{}
		for pair := range slices.Chunk(items, 2) {
			entries[pair[0].(string)] = pair[1]
		}
		return entries, nil
	},
	"toJson": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	},
	"base64encode": func(text string) string { return base64.URLEncoding.EncodeToString([]byte(text)) },
	"base64decode": func(text string) (string, error) {
		decoded, err := base64.URLEncoding.DecodeString(text)
		return string(decoded), err
	},
	"date": func(layout string, instant time.Time) string { return instant.Format(layout) },
	"tz": func(name string, instant time.Time) (time.Time, error) {
		zone, err := time.LoadLocation(name)
		if err != nil {
			return instant, err
		}
		return instant.In(zone), nil
	},
	"duration": func(text string) (string, error) {
		parsed, err := time.ParseDuration(strings.TrimSpace(text))
		return parsed.String(), err
	},
}
