// The daemon serves uPlot under this name.
export { default } from "uplot";
