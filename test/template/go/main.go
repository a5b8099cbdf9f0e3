// Runs templates through Go's text/template, as the reference for the tests and the benchmark.
// It reads one request as JSON from standard input, and writes a list with one result for each case.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"syscall"
	"text/template"
)

type request struct {
	Payload Data
	Cases   []struct {
		Text       string
		MissingKey string
		// If set, the case is rendered this many additional times and timed.
		Repeats int
	}
}

type result struct {
	Output *string `json:"output,omitempty"`
	Fails  string  `json:"fails,omitempty"`
	CPUUs  int64   `json:"cpuUs,omitempty"`
}

func getCPUMicroseconds() int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1000
}

func runCase(text, missingKey string, repeats int, data Data) result {
	parsed, err := template.New("case").Option("missingkey=" + missingKey).Funcs(functions).Parse(text)
	if err != nil {
		return result{Fails: "parsing"}
	}
	var buffer bytes.Buffer
	if err := parsed.Execute(&buffer, data); err != nil {
		return result{Fails: "rendering"}
	}
	output := buffer.String()
	if repeats == 0 {
		return result{Output: &output}
	}
	before := getCPUMicroseconds()
	for range repeats {
		buffer.Reset()
		if err := parsed.Execute(&buffer, data); err != nil {
			log.Fatal(err)
		}
	}
	return result{Output: &output, CPUUs: getCPUMicroseconds() - before}
}

func main() {
	var input request
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	results := []result{}
	for _, testCase := range input.Cases {
		results = append(results, runCase(testCase.Text, testCase.MissingKey, testCase.Repeats, input.Payload))
	}
	if err := json.NewEncoder(os.Stdout).Encode(results); err != nil {
		log.Fatal(err)
	}
}
