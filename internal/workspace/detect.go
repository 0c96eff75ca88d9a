package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"glacis/internal/format"
	"glacis/internal/format/feed"
	"glacis/internal/format/tap"
	"glacis/internal/indicator"
	"glacis/internal/model/detect"
	"glacis/internal/nn/metric"
	"glacis/internal/store"
	"glacis/internal/table"
	"glacis/internal/traffic"
)

// What detection finds.
type (
	Detected = detect.Alert
	Evidence = detect.Evidence
)

// DetectQuestion says how to read recordings and how to judge them. Start from NewDetectQuestion.
type DetectQuestion struct {
	DateOrder   string // "day-first", "month-first", or anything else to go by the dates
	Zone        *time.Location
	Method      string // "forest", "gcn-lstm", or anything else for the model's best
	FalseAlarms float64
	Learning    time.Duration
}

// NewDetectQuestion returns the defaults.
func NewDetectQuestion() DetectQuestion {
	return DetectQuestion{FalseAlarms: detect.UsualFalseAlarms, Learning: detect.UsualLearning}
}

func (q DetectQuestion) reading() tap.Options {
	return tap.Options{Zone: q.Zone, Order: map[string]table.DateOrder{"day-first": table.DayFirst, "month-first": table.MonthFirst}[q.DateOrder]}
}

// Detection is the attacks in a recording.
type Detection struct {
	Alerts []Detected  `json:"alerts"`
	Read   tap.Summary `json:"read"`
	// Model is the site's, if it has one.
	Model      *ModelNote `json:"model,omitempty"`
	Indicators int        `json:"indicators"`
	Simulated  bool       `json:"simulated,omitempty"`
	Warnings   []string   `json:"warnings"`
}

// watching is what judges recordings.
type watching struct {
	detect.Options
	recording  *tap.Recording
	indicators int
	warnings   []string
}

// watching opens files. Among them may be indicators, which count beside the workspace's, and labels, which are passed over.
func (o Options) watching(ctx context.Context, files []string, q DetectQuestion) (*watching, error) {
	w := &watching{Options: detect.Options{Site: o.Site, FalseAlarms: q.FalseAlarms, Learning: q.Learning}, warnings: []string{}}
	if method := detect.Method(q.Method); method == detect.Forest || method == detect.GCNLSTM {
		w.Method = method
	}
	siteFile, err := o.loadSite()
	if err != nil {
		return nil, err
	}
	if w.Authorised.Sources, w.Authorised.Destinations, w.Authorised.Ports, err = siteFile.AuthorisedAt(o.Site); err != nil {
		return nil, err
	}
	if w.recording, err = q.reading().Open(files); err != nil {
		return nil, err
	}
	var list []indicator.Indicator
	if err := viewIfAny(ctx, o.Dir, func(tx *store.Tx) (err error) {
		if tx != nil {
			list, err = tx.Indicators()
		}
		return err
	}); err != nil {
		return nil, err
	}
	var skipped []string
	for _, path := range slices.Concat(w.recording.Named, w.recording.Others) {
		_, _, err := format.Read(ctx, []string{path}, format.Options{Readers: feed.Readers, Watch: func(more []indicator.Indicator) { list = append(list, more...) }})
		if err == nil {
			continue
		}
		if _, notLabels := q.reading().Labels(path); notLabels == nil {
			continue
		} else if slices.Contains(w.recording.Named, path) {
			return nil, fmt.Errorf("%s: %w", path, tap.ErrFormat)
		}
		skipped = append(skipped, path)
	}
	if len(skipped) > 0 {
		w.warnings = append(w.warnings, fmt.Sprintf("Skipped %d files that are no recordings, such as %s.", len(skipped), skipped[0]))
	}
	if len(w.recording.Files()) == 0 {
		return nil, fmt.Errorf("%s: %w", files[0], tap.ErrFormat)
	}
	list = slices.Concat(indicator.Statements(list)...)
	w.Indicators, w.indicators = indicator.NewMatcher(list), indicator.Watched(list)
	return w, nil
}

func detectModelName(site string) string { return detect.Name + "/" + strings.ToLower(site) }

// detectModel returns the site's model, or nil.
func (o Options) detectModel(ctx context.Context) (m *detect.Model, err error) {
	err = viewIfAny(ctx, o.Dir, func(tx *store.Tx) error {
		if tx == nil {
			return nil
		}
		file, err := tx.Model(detectModelName(o.Site))
		if err == nil && file != nil {
			m, err = detect.Decode(file)
		}
		return err
	})
	return m, err
}

func detectNote(m *detect.Model, method detect.Method) *ModelNote {
	if m == nil {
		return nil
	}
	note := &ModelNote{Name: detect.Name, Method: "departures from normal", Data: m.Card.Data, Scores: m.Card.Scores, Earned: []string{}}
	if len(m.Classes) > 1 {
		note.Method = string(cmp.Or(method, m.Best))
	}
	return note
}

// Detect finds the attacks in recordings. If raise is given, it hears of each as it opens and as it ends, and none is kept.
// When the context ends, so does the recording: the incidents so far are returned.
func Detect(ctx context.Context, o Options, files []string, q DetectQuestion, raise func(Detected) error) (*Detection, error) {
	w, err := o.watching(ctx, files, q)
	if err != nil {
		return nil, err
	}
	m, err := o.detectModel(ctx)
	if err != nil {
		return nil, err
	}
	return w.detect(ctx, m, raise)
}

// mostAlerts bounds those that are kept for one answer.
const mostAlerts = 100_000

func (w *watching) detect(ctx context.Context, m *detect.Model, raise func(Detected) error) (_ *Detection, err error) {
	found := &Detection{Alerts: []Detected{}, Simulated: w.recording.Simulated(), Model: detectNote(m, w.Method), Indicators: w.indicators}
	if raise == nil {
		raise = func(a Detected) error {
			if len(found.Alerts) == mostAlerts {
				return fmt.Errorf("there are more than %d incidents; use --lines to have each as it comes", mostAlerts)
			} else if !a.Open {
				found.Alerts = append(found.Alerts, a)
			}
			return nil
		}
	}
	d := m.Detector(w.Options, raise)
	if found.Read, err = w.recording.Play(ctx, d); errors.Is(err, context.Canceled) && w.recording.Once() {
		err = nil
	}
	if err = cmp.Or(err, d.Close()); err != nil {
		return nil, err
	}
	found.Warnings = slices.Concat(w.warnings, found.Read.Warnings, d.Warnings(), []string{found.Read.Warning()})
	found.Warnings = slices.DeleteFunc(found.Warnings, func(text string) bool { return text == "" })
	if found.Read.Packets+found.Read.Readings == 0 && !w.recording.Once() {
		return nil, fmt.Errorf("%s holds no packet and no reading", strings.Join(w.recording.Files(), ", "))
	} else if d.Blind() { // no alert would pass for no attack
		return nil, errors.New(strings.Join(d.Warnings(), " "))
	}
	slices.SortStableFunc(found.Alerts, func(a, b Detected) int { return a.Start.Compare(b.Start) })
	return found, nil
}

// DetectTraining says how to train or evaluate detection.
type DetectTraining struct {
	DetectQuestion
	Labels []string // files of intervals
	Seed   uint64
	Trials int
	// Learn are the files that an evaluation trains on. With First, each file's first so many readings are instead.
	Learn []string
	First int
}

func (t DetectTraining) training(w *watching, progress Progress) (detect.Training, error) {
	o := detect.Training{Options: w.Options, Seed: t.Seed, Trials: t.Trials, Progress: progress}
	if w.recording.Once() {
		return o, errors.New("training and scoring read their input several times, so it must be a file and not a pipe")
	}
	for _, path := range t.Labels {
		intervals, err := t.reading().Labels(path)
		if err != nil {
			return o, err
		}
		o.Labels = append(append([]traffic.Interval{}, o.Labels...), intervals...)
	}
	slices.SortStableFunc(o.Labels, func(a, b traffic.Interval) int { return a.Start.Compare(b.Start) })
	return o, nil
}

// play returns the recording for a training, and keeps the warnings of its first playing.
func (w *watching) play() detect.Recording {
	first := true
	return func(ctx context.Context, to traffic.Receiver) error {
		read, err := w.recording.Play(ctx, to)
		if first {
			w.warnings = append(w.warnings, read.Warnings...)
		}
		first = false
		return err
	}
}

// TrainDetect learns a site's normal operation and labelled attacks, and keeps the model in the workspace.
func TrainDetect(ctx context.Context, o Options, files []string, t DetectTraining, progress Progress) (*Evaluation, error) {
	w, err := o.watching(ctx, files, t.DetectQuestion)
	if err != nil {
		return nil, err
	}
	training, err := t.training(w, progress)
	if err != nil {
		return nil, err
	}
	m, validation, err := detect.Train(ctx, w.play(), training)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{Model: detect.Name, Data: m.Card.Data, Simulated: w.recording.Simulated(), Warnings: w.warnings, Stored: detectNote(m, ""), Tables: []metric.Table{},
		Conclusions: []string{`"glacis detect" now finds departures from this normal operation.`}}
	if len(m.Classes) > 1 {
		e.Conclusions = append(e.Conclusions, fmt.Sprintf("It names the classes %s, by the method %s, and calls any other attack unknown.", strings.Join(m.Classes[1:], ", "), m.Best))
	} else if len(training.Labels) > 0 {
		e.Warnings = append(e.Warnings, "No labelled interval falls within the recording, so all of it was learned as normal. Times without a zone are UTC.")
	}
	if len(validation.Rows) > 0 {
		e.Tables = append(e.Tables, validation)
	}
	file, err := m.Encode()
	if err != nil {
		return nil, err
	}
	return e, store.Update(ctx, o.Dir, func(tx *store.Tx) error { return tx.SetModel(detectModelName(o.Site), file) })
}
