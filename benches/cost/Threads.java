import java.io.File;
import java.util.concurrent.locks.LockSupport;

/** A JVM of 150 threads, named as an executor's are. Eight tasks work and make garbage, and the rest wake now and then. */
public class Threads {
    static final int THREADS = 150;
    static final int TASKS = 8;
    static volatile byte[] garbage;

    public static void main(String[] arguments) throws InterruptedException {
        // The collector's threads start with the first collection.
        System.gc();
        for (int index = new File("/proc/self/task").list().length + TASKS; index < THREADS; index++) {
            start("shuffle-client-" + index, () -> LockSupport.parkNanos(5_000_000_000L));
        }
        // This leaves the machine to the JVMs that have yet to start.
        Thread.sleep(10_000);
        for (int index = 0; index < TASKS; index++) {
            start("Executor task launch worker-" + index, () -> garbage = new byte[64]);
        }
    }

    static void start(String name, Runnable step) {
        new Thread(() -> {
            while (true) {
                step.run();
            }
        }, name).start();
    }
}
