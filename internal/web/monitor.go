package web

import (
	"context"
	"errors"
	"math"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"glacis/internal/web/guard"
	"glacis/internal/workspace"
)

type metrics struct {
	requests *prometheus.HistogramVec
	events   *prometheus.CounterVec
}

func (m metrics) count(r *workspace.Receipt) {
	for outcome, n := range map[string]int{"accepted": r.Accepted, "duplicate": r.Duplicates, "ignored": r.Ignored, "rejected": r.Rejected} {
		m.events.WithLabelValues(outcome).Add(float64(n))
	}
}

func (s *Server) measured(route string, next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(s.metrics.requests.MustCurryWith(prometheus.Labels{"route": route}), next)
}

// addMonitoring adds /metrics, and /healthz, which needs no token and tells nothing about the estate.
func (s *Server) addMonitoring() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	s.metrics = metrics{
		add.NewHistogramVec(prometheus.HistogramOpts{Name: "glacis_request_seconds", Help: "How long requests take."}, []string{"route", "code"}),
		add.NewCounterVec(prometheus.CounterOpts{Name: "glacis_posted_events_total", Help: "Events that were posted, by what came of them."}, []string{"outcome"}),
	}
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "glacis_risk", Help: "The risk, from 0 to 100; NaN if it is not assessed."}, func() float64 {
		if e, err := s.live.Estate(); err == nil && e.Status().Risk != nil {
			return *e.Status().Risk
		}
		return math.NaN()
	})
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "glacis_open_incidents", Help: "Incidents that nobody has closed."}, func() float64 {
		if open, err := s.desk.Incidents(context.Background(), "open", 0, 1); err == nil {
			return float64(open.Total)
		}
		return math.NaN()
	})
	s.mux.Handle("GET /metrics", s.guard.Require(question, promhttp.HandlerFor(registry, promhttp.HandlerOpts{})))
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if _, err := s.live.Estate(); err != nil && !errors.Is(err, workspace.ErrEmpty) {
			guard.Refuse(w, guard.Errorf(http.StatusServiceUnavailable, "the workspace cannot be opened; sign in to see why"))
		} else if _, err := s.desk.Since(r.Context(), math.MaxInt64, 1); err != nil {
			guard.Refuse(w, guard.Errorf(http.StatusServiceUnavailable, "the alerts cannot be read"))
		} else {
			_ = send(w, map[string]string{"status": "ok"})
		}
	})
}
