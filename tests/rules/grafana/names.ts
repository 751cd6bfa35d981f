// Names that several tests use.

/** A job whose name means something in a regular expression, a string and a URL. */
export const AWKWARD = String.raw`Bob's (a+b) & c\d #x`;

export const JOBS = "Jobs, by time lost to limits";
export const RUNS = "Runs, by time lost to limits";
export const HISTORY = "Runs of this job, on Kubernetes and YARN";

export const RAISE = "spark.kubernetes.executor.limit.cores=2";
