// What a dashboard's JSON is checked against. The test appends the JSON as typed constants.
import * as bargauge from "bargauge";
import * as dashboard from "dashboard";
import * as heatmap from "heatmap";
import * as prometheus from "prometheus";
import * as stat from "stat";
import * as table from "table";
import * as timeseries from "timeseries";

// JSON spells an enum as its value, and Grafana fills in what a dashboard leaves out.
type Plain<T> = T extends string
    ? `${T}`
    : T extends (infer Item)[]
      ? Plain<Item>[]
      : T extends object
        ? { [Key in keyof T]?: Plain<T[Key]> }
        : T;
