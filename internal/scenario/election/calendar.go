package election

import "time"

// calendar numbers the ticks.
type calendar struct {
	epoch  time.Time
	period time.Duration
}

func (c calendar) moved(by time.Duration) calendar { return calendar{c.epoch.Add(by), c.period} }

func (c calendar) time(tick int64) time.Time { return c.epoch.Add(time.Duration(tick) * c.period) }

// number is that of the last tick at or before t.
func (c calendar) number(t time.Time) int64 {
	return int64(t.Truncate(c.period).Sub(c.epoch) / c.period)
}

func (c calendar) name(tick int64) string {
	layout := "15:04:05.999"
	if c.period >= time.Hour {
		layout = "Jan 2 15:04"
	} else if c.period%time.Minute == 0 {
		layout = "15:04"
	}
	return c.time(tick).Format(layout)
}
