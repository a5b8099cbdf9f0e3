package main

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Data has the shape that Alertmanager documents for its templates.
type Data struct {
	Receiver           string `json:"receiver"`
	Status             string `json:"status"`
	Alerts             Alerts `json:"alerts"`
	NotificationReason string `json:"notification_reason"`
	GroupLabels        KV     `json:"groupLabels"`
	CommonLabels       KV     `json:"commonLabels"`
	CommonAnnotations  KV     `json:"commonAnnotations"`
	RouteLabels        KV     `json:"routeLabels"`
	ExternalURL        string `json:"externalURL"`
}

type Alert struct {
	Status       string    `json:"status"`
	Labels       KV        `json:"labels"`
	Annotations  KV        `json:"annotations"`
	StartsAt     time.Time `json:"startsAt"`
	EndsAt       time.Time `json:"endsAt"`
	GeneratorURL string    `json:"generatorURL"`
	Fingerprint  string    `json:"fingerprint"`
}

type Alerts []Alert

func (all Alerts) filterByStatus(status string) []Alert {
	return slices.Clip(slices.DeleteFunc(slices.Clone(all), func(each Alert) bool { return each.Status != status }))
}

func (all Alerts) Firing() []Alert   { return all.filterByStatus("firing") }
func (all Alerts) Resolved() []Alert { return all.filterByStatus("resolved") }

type KV map[string]string

type Pair struct{ Name, Value string }

type Pairs []Pair

func mapSlice[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for at, item := range items {
		converted[at] = convert(item)
	}
	return converted
}

func (pairs Pairs) String() string {
	return strings.Join(mapSlice(pairs, func(each Pair) string { return each.Name + "=" + each.Value }), ", ")
}

func (labels KV) Names() []string {
	names := slices.AppendSeq(make([]string, 0, len(labels)), maps.Keys(labels))
	slices.Sort(names)
	if at := slices.Index(names, "alertname"); at > 0 {
		names = slices.Insert(slices.Delete(names, at, at+1), 0, "alertname")
	}
	return slices.Clip(names)
}

func (labels KV) Values() []string {
	return mapSlice(labels.Names(), func(name string) string { return labels[name] })
}

func (labels KV) SortedPairs() Pairs {
	return mapSlice(labels.Names(), func(name string) Pair { return Pair{name, labels[name]} })
}

func (labels KV) String() string { return labels.SortedPairs().String() }

func (labels KV) Remove(names []string) KV {
	rest := maps.Clone(labels)
	maps.DeleteFunc(rest, func(name, _ string) bool { return slices.Contains(names, name) })
	return rest
}
