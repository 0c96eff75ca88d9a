import static org.neo4j.configuration.GraphDatabaseSettings.DEFAULT_DATABASE_NAME;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.eclipse.collections.impl.map.mutable.primitive.LongIntHashMap;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;
import org.neo4j.graphdb.Direction;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.Result;
import org.neo4j.graphdb.Transaction;

/**
 * Neo4j's side of the benchmark: an embedded database, which opens no port.
 *
 * <p>Usage: Peer HOME GRAPH (index | load | search TARGET). It prints "name TAB seconds" for each measurement, and
 * writes each search's answer, "node,hops" a line, to GRAPH/name.hops.
 */
public final class Peer {
    private static final int BATCH = 20_000;
    private static final int PATIENCE_SECONDS = 40;
    private static final long SAMPLE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final GraphDatabaseService db;
    private final Path graph;

    private Peer(GraphDatabaseService db, Path graph) {
        this.db = db;
        this.graph = graph;
    }

    public static void main(String[] args) throws IOException {
        DatabaseManagementService service = new DatabaseManagementServiceBuilder(Path.of(args[0]))
                .setConfig(GraphDatabaseSettings.pagecache_memory, 2L << 30)
                .setConfig(GraphDatabaseSettings.udc_enabled, false)
                .build();
        try {
            Peer peer = new Peer(service.database(DEFAULT_DATABASE_NAME), Path.of(args[1]));
            switch (args[2]) {
                case "index" -> report("index", seconds(peer::index));
                case "load" -> peer.load();
                case "search" -> peer.search(args[3]);
                default -> throw new IllegalArgumentException(args[2]);
            }
        } finally {
            service.shutdown();
        }
    }

    private static double seconds(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }

    private static void report(String name, double value) {
        System.out.println(name + "\t" + value);
    }

    private void index() {
        db.executeTransactionally("CREATE CONSTRAINT IF NOT EXISTS FOR (n:Base) REQUIRE n.objectid IS UNIQUE");
        db.executeTransactionally("CALL db.awaitIndexes(600)");
    }

    /** Loads a running database by batches of Cypher, as BloodHound does, but with CREATE for its slower MERGE. */
    private void load() throws IOException {
        Map<String, List<List<String>>> nodes = rowsByLastColumn("nodes.csv");
        Map<String, List<List<String>>> edges = rowsByLastColumn("edges.csv");
        report("load", seconds(() -> {
            index();
            nodes.forEach((labels, rows) -> inBatches(
                    "CREATE (:" + labels.replace(';', ':') + " {objectid: r[0], name: r[1]})", rows));
            edges.forEach((kind, rows) -> inBatches(
                    "MATCH (a:Base {objectid: r[0]}), (b:Base {objectid: r[1]}) CREATE (a)-[:" + kind + "]->(b)", rows));
        }));
        db.executeTransactionally("MATCH ()-[r]->() RETURN count(r) AS n", Map.of(), result -> {
            report("edges", (Long) result.next().get("n"));
            return null;
        });
    }

    private Map<String, List<List<String>>> rowsByLastColumn(String file) throws IOException {
        Map<String, List<List<String>>> groups = new TreeMap<>();
        try (var lines = Files.lines(graph.resolve(file))) {
            lines.skip(1).map(line -> line.split(",")).forEach(
                    row -> groups.computeIfAbsent(row[2], key -> new ArrayList<>()).add(List.of(row[0], row[1])));
        }
        return groups;
    }

    private void inBatches(String statement, List<List<String>> rows) {
        for (int at = 0; at < rows.size(); at += BATCH) {
            List<List<String>> batch = rows.subList(at, Math.min(at + BATCH, rows.size()));
            db.executeTransactionally("UNWIND $rows AS r " + statement, Map.of("rows", batch));
        }
    }

    private void search(String target) throws IOException {
        best("java", 5, () -> breadthFirst(target));
        // In this form the planner makes one pruning breadth-first search for all users.
        best("lengths", 4, () -> query("MATCH (g:Base {objectid: $target}) WITH g LIMIT 1 MATCH p = (g)<-[*1..]-(u) "
                + "WITH u, min(length(p)) AS hops WHERE u:User RETURN u.objectid AS id, hops", target, Long.MAX_VALUE));
        String usual = "MATCH p = shortestPath((u:User)-[*1..]->(g:Base {objectid: $target})) "
                + "RETURN u.objectid AS id, length(p) AS hops";
        query(usual, target, SAMPLE_NANOS / 5);
        best("usual", 1, () -> query(usual, target, SAMPLE_NANOS));
    }

    /** Reports the fastest of several runs, so that the caches and the compiler are warm. */
    private void best(String name, int runs, Supplier<Map<String, Integer>> search) throws IOException {
        double fastest = Double.MAX_VALUE;
        List<Map<String, Integer>> answers = new ArrayList<>();
        for (int i = 0; i < runs; i++) {
            fastest = Math.min(fastest, seconds(() -> answers.add(search.get())));
        }
        report(name, fastest);
        Files.write(graph.resolve(name + ".hops"),
                answers.get(runs - 1).entrySet().stream().map(e -> e.getKey() + "," + e.getValue()).toList());
    }

    /** Runs a query that returns id and hops, and stops reading once the time has passed. */
    private Map<String, Integer> query(String cypher, String target, long nanos) {
        Map<String, Integer> hops = new HashMap<>();
        long start = System.nanoTime();
        try (Transaction tx = db.beginTx(PATIENCE_SECONDS, TimeUnit.SECONDS);
                Result rows = tx.execute(cypher, Map.of("target", target))) {
            while (System.nanoTime() - start < nanos && rows.hasNext()) {
                Map<String, Object> row = rows.next();
                hops.put((String) row.get("id"), ((Number) row.get("hops")).intValue());
            }
        }
        return hops;
    }

    /** One search backwards from the target through the Java API, as a stored procedure would do it. */
    @SuppressWarnings("removal") // numeric ids are the fastest way to mark nodes
    private Map<String, Integer> breadthFirst(String target) {
        Map<String, Integer> hops = new HashMap<>();
        Label user = Label.label("User");
        try (Transaction tx = db.beginTx()) {
            Node first = tx.findNode(Label.label("Base"), "objectid", target);
            LongIntHashMap depth = LongIntHashMap.newWithKeysValues(first.getId(), 0);
            ArrayDeque<Node> queue = new ArrayDeque<>(List.of(first));
            while (!queue.isEmpty()) {
                Node node = queue.poll();
                int here = depth.get(node.getId());
                if (node.hasLabel(user)) {
                    hops.put((String) node.getProperty("objectid"), here);
                }
                try (var edges = node.getRelationships(Direction.INCOMING)) {
                    for (Relationship edge : edges) {
                        if (!depth.containsKey(edge.getStartNodeId())) {
                            depth.put(edge.getStartNodeId(), here + 1);
                            queue.add(edge.getStartNode());
                        }
                    }
                }
            }
        }
        return hops;
    }
}
