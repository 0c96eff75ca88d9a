package workspace

import (
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// Evaluation is a model beside its baselines. Every "train" and "eval" answers with one.
type Evaluation struct {
	Model     string         `json:"model"`
	Data      string         `json:"data"` // what it learned from, in words
	Simulated bool           `json:"simulated"`
	Tables    []metric.Table `json:"tables"`
	// Conclusions say in sentences what the tables show, and what becomes of the model.
	Conclusions []string `json:"conclusions"`
	Warnings    []string `json:"warnings"`
	// Stored is the model that a training has left in the workspace.
	Stored *ModelNote `json:"stored,omitempty"`
	// Attribution says what the model goes by, if that was asked for.
	Attribution []Attribution `json:"attribution,omitempty"`
}

// Progress hears how far a stage of long work has come, from one goroutine at a time. A stage that is no training
// sets only Step and Steps.
type Progress = func(stage string, p nn.Progress)
