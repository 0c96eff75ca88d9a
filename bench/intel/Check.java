import java.nio.file.Files;
import java.nio.file.Path;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;

/**
 * Asks an embedded Neo4j, which opens no port.
 *
 * <p>Usage: Check HOME FILE... It runs each line of each file as a statement, and prints the rows of the answers.
 */
public final class Check {
    public static void main(String[] args) throws Exception {
        var service = new DatabaseManagementServiceBuilder(Path.of(args[0]))
                .setConfig(GraphDatabaseSettings.udc_enabled, false)
                .build();
        try {
            var db = service.database(GraphDatabaseSettings.DEFAULT_DATABASE_NAME);
            for (int i = 1; i < args.length; i++) {
                for (String statement : Files.readAllLines(Path.of(args[i]))) {
                    try (var tx = db.beginTx(); var rows = tx.execute(statement)) {
                        rows.forEachRemaining(row -> System.out.println(row.get(rows.columns().get(0))));
                        tx.commit();
                    }
                }
            }
        } finally {
            service.shutdown();
        }
    }
}
