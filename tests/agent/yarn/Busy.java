package org.apache.spark.executor;

/** Stands in for an executor where only YARN could start a real one: two task threads that make garbage. */
class YarnCoarseGrainedExecutorBackend {
    static volatile Object garbage;

    public static void main(String[] arguments) throws Exception {
        for (int slot = 0; slot < 2; slot++) {
            Thread task = new Thread(YarnCoarseGrainedExecutorBackend::work, "Executor task launch worker-" + slot);
            task.setDaemon(true);
            task.start();
        }
        // Ends with the test, even if that is killed.
        System.in.read();
    }

    static void work() {
        java.util.Map<Integer, String> recent = new java.util.HashMap<>();
        for (int i = 0; ; i++) {
            garbage = recent.put(i & 0xffff, Integer.toString(i).repeat(4));
        }
    }
}
